properties_dep = declare_dependency(
  link_with: static_library(
    'properties', 'cluster.c', 'optimum.c', 'properties.c', 'spare_room.c',
    dependencies: support_dep,
  ),
  dependencies: [support_dep, core_dep],
)
test('property', executable(
  'test-property', 'test_binding.c', 'test_oracles.c', 'test_properties.c',
  dependencies: [criterion, properties_dep],
), timeout: 900, suite: 'sanitized')

if have_adapters
  executable('explore', 'explore.c', dependencies: [properties_dep, adapters_dep])
endif
