"""The only importer of Ray, and nothing but the calls to it.

Ray reads its settings when it is imported, so each function here imports it for itself, inside a `ray_session`.
"""
