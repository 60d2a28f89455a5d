site_name: bioembed
site_description: Embeddings of animal vocalizations, and an honest benchmark of embedders
use_directory_urls: false
hooks: [docs/site_hooks.py]
exclude_docs: |
  *.py
  __pycache__/

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., plugins]
          options:
            extensions: ["docs/site_hooks.py:OurConventions"]
            docstring_style: null
            filters: public
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_if_no_docstring: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - Home: README.md
  - Guide:
      - Installing: guide/install.md
      - Walkthrough: guide/walkthrough.md
      - In Python: guide/python.md
      - Your data: guide/data.md
      - Species: guide/species.md
      - Finding songs: guide/segmenting.md
      - Sorting: guide/clustering.md
      - Reviewing: guide/review.md
      - The project: guide/project.md
      - Measuring: guide/measuring.md
      - Comparing groups: guide/groups.md
      - The report: guide/report.md
      - Glossary: guide/glossary.md
  - For method authors:
      - Evaluation: authors/evaluation.md
      - Tasks: authors/tasks.md
      - Suites: authors/suites.md
      - Regressions: authors/regression.md
      - blend and drl-base: authors/drl-base.md
      - DRL: authors/drl.md
      - Pretrained embedders: authors/pretrained.md
      - Plugins: authors/plugins.md
  - Reference:
      - Results: results.md
      - Methods: reference/methods.md
      - Commands: reference/commands.md
      - Python API: reference/api.md
      - Plugin API: reference/plugin-api.md
      - Stored formats: reference/formats.md
      - Public data sets: reference/datasets.md
      - Performance: reference/performance.md
  - The repository:
      - Changelog: CHANGELOG.md
      - Contributing: CONTRIBUTING.md
      - Architecture: reference/architecture.md
