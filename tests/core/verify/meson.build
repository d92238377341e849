if have_adapters
  test('verify', executable(
    'test-verify', 'devices.c', 'drains.c', 'gangs.c', 'judge.c', 'limits.c', 'loads.c',
    'removals.c', 'topology.c',
    dependencies: [criterion, support_dep, adapters_dep],
  ), timeout: 300, suite: 'sanitized')
endif
