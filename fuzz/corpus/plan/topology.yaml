launch: [{type: c, count: 2}]
placements:
- {node: i, demands: {z: 1}}
- {type: c, count: 2, demands: {z: 1, d: 1}}
