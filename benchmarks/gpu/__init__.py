"""The GPU kit: training on one device, on made-up papers and random weights, with no Ray, MLflow or network."""
