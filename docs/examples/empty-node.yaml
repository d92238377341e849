policy: {idle_timeout_s: 60}
node_types: [{name: small, resources: {CPU: 4}}]
nodes: [{id: n1, type: small, idle_s: 0}]
