if have_adapters
  test('track', executable(
    'test-track', 'track.c',
    dependencies: [criterion, support_dep, adapters_dep],
  ), timeout: 300, suite: 'sanitized')
endif
