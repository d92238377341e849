adapter_sources += files(
  'assign.c', 'decode.c', 'documents.c', 'encode.c', 'finish.c', 'ids.c', 'join.c', 'json.c',
  'keys.c', 'loader.c', 'reader.c', 'schema.c', 'selector.c', 'shares.c', 'spec.c', 'warnings.c',
)
adapter_sources += files(
  'view/actions.c', 'view/demand.c', 'view/fill.c', 'view/plan.c', 'view/status.c',
  'view/survey.c', 'view/table.c', 'view/usage.c',
)
adapter_sources += files('why/answer.c', 'why/node.c', 'why/subject.c', 'why/work.c')
adapter_sources += files('what_if/id_label.c', 'what_if/without.c')
