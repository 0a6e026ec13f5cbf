"""Attributors, and the audit for shortcuts."""
