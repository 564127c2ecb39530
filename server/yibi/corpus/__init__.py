"""The input of every index builder: sharded note arrays, displayable clauses and metadata ids."""
