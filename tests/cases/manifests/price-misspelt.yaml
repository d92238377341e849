node_types: [{name: smal, price: 0.2}]
