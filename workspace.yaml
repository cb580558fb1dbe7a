load_from:
  - python_module:
      module_name: pipelines.definitions
      location_name: forkwise
