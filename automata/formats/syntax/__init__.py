"""What several formats share before there is a machine: text, rows, YAML nodes and located errors."""
