"""A folder for each kind of model, with all of its parts, and the contract that they keep."""
