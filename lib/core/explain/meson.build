core_sources += files(
  'explain.c', 'last_copies.c', 'misfit.c', 'mismatch.c', 'obstacle_wording.c', 'obstacles.c',
  'projected_usage.c', 'remedy.c', 'shortage.c', 'free_room.c',
  'spelling_index.c', 'wording.c',
)
