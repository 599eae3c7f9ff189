"""Runs the Helm plugin's operations through the cfy-kube executable.

The wheel holds its own copy of the modules of cloudify_kubernetes that this
package lacks: internal/dist adds them, and makes their imports relative.
"""
