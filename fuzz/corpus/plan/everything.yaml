version: 1
launch: [{type: s, count: 1}]
terminate: [{node: a, reason: failed}, {node: b, reason: failed}]
cancel: [{type: c, count: 1}]
drain: [{node: w}]
targets: {c: 4, g: 1, s: 1}
placements:
  - {node: h, demands: {d: 2}}
  - {type: c, ordered: true, count: 1, demands: {d: 1}}
  - {node: u, demands: {e: 1}, devices: {GPU: [{e: 1}]},
     moved: [{from: w, id: m, index: 0, devices: {GPU: 1}}, {from: w, id: m}]}
  - {type: s, replica: n, replicas: 1, first_host: true, demands: {t: 1}}
  - {type: s, replica: n, demands: {t: 1}}
floor_placements: [{node: i, demands: {f: 1}}]
unmet: [{id: e, count: 1, reason: at_limit, message: full, hint: wait}]
kept: [{node: i, reason: floor}]
warnings: [{code: never-fits, severity: warning, file: a, line: 1, message: m, hint: h}]
cost: {launch: 4, lower_bound: 4, before: 18, after: 13, estimated: false}
next_change_s: null
digest: "0"
