-- The rows of a query in details/, as one list for each model. They sort by their first column,
-- `place`. So do the lists, since the last ones are left out if the page is full.
SELECT path, graph_index, count(*) AS total, slice(sort_array(collect_list(detail)), 1, {{rows}}) AS listed
FROM (
{{{query}}}
)
GROUP BY path, graph_index
ORDER BY min(detail.place), path, graph_index
