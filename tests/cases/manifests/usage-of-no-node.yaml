nodes: [{id: long-gone, idle_s: 300}]
