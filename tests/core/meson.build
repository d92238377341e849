# The static library, since these reach private functions.
test('core', executable(
  'test-core', 'allocation.c', 'amounts.c', 'base.c', 'crowds.c', 'records.c',
  include_directories: core_private_headers,
  link_with: core.get_static_lib(),
  dependencies: [criterion, support_dep],
), timeout: 600, suite: 'sanitized')
