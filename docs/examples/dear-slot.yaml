# A day-long notebook fits beside a training job, and would keep its node alive.
node_types:
  - {name: t4, price: 0.526, resources: {CPU: 4, GPU: 1}}
  - {name: a100-x8, price: 32.77, resources: {CPU: 96, GPU: 8}}
nodes:
  - {id: n1, type: a100-x8, used: {CPU: 48, GPU: 4}}
demands:
  - {id: notebook, resources: {CPU: 2, GPU: 1}}
