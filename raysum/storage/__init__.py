"""Files on any filesystem: locations, leases, the node cache and format versions."""
