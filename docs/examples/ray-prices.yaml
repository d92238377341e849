# The price per hour of one node of each worker group.
cpu: 0.384
a10g: 1.006
