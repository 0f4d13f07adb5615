"""Runs a program for a mesh as one copy for each device.

The devices take turns and meet at each collective, where one that never comes is an error. `max_ops` counts
the ops of all devices.
"""
