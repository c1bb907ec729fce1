-- What is each model's gravest finding?
SELECT gravest_severity, gravest_rule, format, parameters, bytes, path
FROM models
ORDER BY array_position(array('info', 'warning', 'error'), gravest_severity) DESC NULLS LAST, path
