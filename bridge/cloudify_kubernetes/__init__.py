"""Runs Cloudify's operations through the cfy-kube executable."""
