node_types: [{name: w, price: 1, resources: {CPU: 64}}]
---
something: else
