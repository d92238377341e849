test('api', executable('test-api', 'api.c', dependencies: [check, core_dep, dependency('threads')]),
     suite: 'sanitized')
