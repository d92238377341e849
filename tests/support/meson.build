support_headers = include_directories('..')
support_dep = declare_dependency(
  link_with: static_library(
    'support', 'generate.c', 'topology.c', 'trees.c',
    include_directories: [public_headers, support_headers],
    build_by_default: false,
  ),
  include_directories: [public_headers, support_headers],
  dependencies: libm,
)
