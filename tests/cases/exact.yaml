# Small problems, which the default effort solves exactly, and whose lower bound is their cost.
# Each cost is the optimum of an integer program over all patterns, solved by HiGHS.

the bound of a small plan is its cost:
  problem:
    node_types:
      - {name: c8-m32, price: 0.384, resources: {CPU: 8, memory: 32}, labels: {zone: b}}
      - {name: c16-m128, price: 1.008, resources: {CPU: 16, memory: 128}, labels: {zone: a}}
      - {name: c8-m16, price: 0.34, resources: {CPU: 8, memory: 16}, labels: {zone: b}}
      - {name: c8-m64, price: 0.504, resources: {CPU: 8, memory: 64}, labels: {zone: b}}
      - {name: c48-m192-l4, price: 4.6016, resources: {CPU: 48, memory: 192, GPU: 4}, accelerator_type: L4, labels: {zone: b}}
      - {name: c8-m32-a10g, price: 1.212, resources: {CPU: 8, memory: 32, GPU: 1}, accelerator_type: A10G, labels: {zone: b}}
      - {name: c48-m192-t4, price: 3.912, resources: {CPU: 48, memory: 192, GPU: 4}, accelerator_type: T4, labels: {zone: a}}
    demands:
      - {id: d0, count: 2, resources: {CPU: 2, memory: 2, GPU: 2}}
      - {id: d1, count: 3, resources: {CPU: 6, memory: 24, GPU: 2}}
      - {id: d2, count: 3, resources: {CPU: 4, memory: 16}}
      - {id: d3, count: 5, resources: {CPU: 3, memory: 18}}
      - {id: d4, count: 17, resources: {CPU: 4, memory: 16}}
      - {id: d5, count: 5, resources: {CPU: 2, memory: 4}}
  cost: 11.736
  fields: {cost.lower_bound: 11.736}

the optimum beside busy and idle nodes:
  problem:
    node_types:
      - {name: c8-m16, price: 0.34, resources: {CPU: 8, memory: 16}, labels: {zone: a}}
      - {name: c4-m16, price: 0.192, resources: {CPU: 4, memory: 16}, labels: {zone: b}}
      - {name: c48-m192-t4, price: 3.912, resources: {CPU: 48, memory: 192, GPU: 4}, accelerator_type: T4, labels: {zone: a}}
      - {name: c4-m16-a10g, price: 1.006, resources: {CPU: 4, memory: 16, GPU: 1}, accelerator_type: A10G, labels: {zone: b}}
    demands:
      - {id: d0, count: 6, resources: {CPU: 1.5, memory: 9}}
      - {id: d1, count: 7, resources: {CPU: 6, memory: 24, GPU: 2}}
      - {id: d2, count: 12, resources: {CPU: 4, memory: 4}}
      - {id: d3, count: 1, resources: {CPU: 2, memory: 8}}
      - {id: d4, count: 6, resources: {CPU: 7, memory: 7}}
      - {id: d5, count: 5, resources: {CPU: 6, memory: 12}}
      - {id: d6, count: 9, resources: {CPU: 8, memory: 48}}
    nodes:
      - {id: n0, type: c4-m16, used: {CPU: 3, memory: 3}}
      - {id: n1, type: c8-m16, used: {CPU: 5, memory: 1}}
      - {id: n2, type: c4-m16-a10g, used: {CPU: 3, memory: 4, GPU: 0}}
      - {id: n3, type: c4-m16-a10g, used: {CPU: 3, memory: 10, GPU: 1}}
      - {id: n4, type: c48-m192-t4, used: {CPU: 36, memory: 92, GPU: 3}}
      - {id: n5, type: c4-m16, used: {CPU: 1, memory: 10}}
      - {id: i0, type: c48-m192-t4, idle_s: 100}
    policy: {idle_timeout_s: 60}
  cost: 13.436
  fields: {cost.lower_bound: 13.436}

the optimum with a max on types:
  problem:
    node_types:
      - {name: c8-m64, price: 0.504, resources: {CPU: 8, memory: 64}, labels: {zone: a}, max: 2}
      - {name: c32-m64, price: 1.36, resources: {CPU: 32, memory: 64}, labels: {zone: b}, max: 2}
      - {name: c4-m32, price: 0.252, resources: {CPU: 4, memory: 32}, labels: {zone: b}, max: 6}
      - {name: c4-m16, price: 0.192, resources: {CPU: 4, memory: 16}, labels: {zone: a}, max: 4}
      - {name: c48-m192-t4, price: 3.912, resources: {CPU: 48, memory: 192, GPU: 4}, accelerator_type: T4, labels: {zone: a}, max: 1}
      - {name: c48-m192-a10g, price: 5.672, resources: {CPU: 48, memory: 192, GPU: 4}, accelerator_type: A10G, labels: {zone: b}}
    demands:
      - {id: d0, count: 24, resources: {CPU: 3, memory: 12}}
      - {id: d1, count: 2, resources: {CPU: 3, memory: 9}, selector: {zone: a}}
      - {id: d2, count: 11, resources: {CPU: 7, memory: 28}}
      - {id: d3, count: 2, resources: {CPU: 1, memory: 2, GPU: 1}, selector: {zone: b}}
  cost: 14.332
  fields: {cost.lower_bound: 14.332}

the optimum under a quota:
  problem:
    node_types:
      - {name: c4-m16, price: 0.192, resources: {CPU: 4, memory: 16}, labels: {zone: a}}
      - {name: c32-m64, price: 1.36, resources: {CPU: 32, memory: 64}, labels: {zone: a}}
      - {name: c16-m32, price: 0.68, resources: {CPU: 16, memory: 32}, labels: {zone: a}}
      - {name: c4-m32, price: 0.252, resources: {CPU: 4, memory: 32}, labels: {zone: a}}
      - {name: c8-m32-t4, price: 0.752, resources: {CPU: 8, memory: 32, GPU: 1}, accelerator_type: T4, labels: {zone: b}}
      - {name: c48-m192-l4, price: 4.6016, resources: {CPU: 48, memory: 192, GPU: 4}, accelerator_type: L4, labels: {zone: a}}
    demands:
      - {id: d0, count: 3, resources: {CPU: 1.5, memory: 9}}
      - {id: d1, count: 26, resources: {CPU: 7, memory: 28}}
      - {id: d2, count: 16, resources: {CPU: 2, memory: 2, GPU: 1}}
      - {id: d3, count: 4, resources: {CPU: 7, memory: 28}}
    policy: {limits: {GPU: 22}}
  cost: 23.688
  fields: {cost.lower_bound: 23.688}

as many copies are served as a quota allows:
  problem:
    node_types:
      - {name: c16-m32, price: 0.68, resources: {CPU: 16, memory: 32}, labels: {zone: b}}
      - {name: c4-m32, price: 0.252, resources: {CPU: 4, memory: 32}, labels: {zone: b}}
      - {name: c4-m16, price: 0.192, resources: {CPU: 4, memory: 16}, labels: {zone: a}}
      - {name: c32-m64, price: 1.36, resources: {CPU: 32, memory: 64}, labels: {zone: a}}
      - {name: c48-m192-a10g, price: 5.672, resources: {CPU: 48, memory: 192, GPU: 4}, accelerator_type: A10G, labels: {zone: a}}
      - {name: c4-m16-a10g, price: 1.006, resources: {CPU: 4, memory: 16, GPU: 1}, accelerator_type: A10G, labels: {zone: b}}
      - {name: c32-m64-reserved, price: 0.816, resources: {CPU: 32, memory: 64}, labels: {zone: a}, priority: 1, max: 4}
      - {name: c4-m16-reserved, price: 0.192, resources: {CPU: 4, memory: 16}, labels: {zone: a}, priority: 1, max: 2}
    demands:
      - {id: d0, count: 7, resources: {CPU: 4, memory: 8, GPU: 1}}
      - {id: d1, count: 6, resources: {CPU: 3, memory: 18}}
      - {id: d2, count: 1, resources: {CPU: 7, memory: 42}}
      - {id: d3, count: 24, resources: {CPU: 1, memory: 1, GPU: 2}}
    policy: {limits: {GPU: 45}}
  cost: 61.75
  fields: {cost.lower_bound: 61.75}
  unmet: 5
