"""What a user takes away: tables, graph files, the report and the lines that reproduce a run."""
