# `make docs` builds this site in build/site.
site_name: Ironsand
site_description: IRON programs for Ryzen AI NPUs, on a virtual NPU
site_dir: build/site
strict: true
# So that the pages also open straight from the disk.
use_directory_urls: false
exclude_docs: |
  /site/
  !/site/style.css
hooks:
  - docs/site/repository_files.py
  - docs/site/python_reference.py
  - docs/site/cpp_reference.py
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  # The theme's own fonts would come from the network.
  font: false
  icon:
    logo: material/grid
  features: [content.code.copy, navigation.footer, navigation.tabs]
  palette:
    - media: "(prefers-color-scheme: light)"
      primary: blue grey
      accent: deep orange
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: blue grey
      accent: deep orange
extra:
  generator: false
extra_css: [site/style.css]

markdown_extensions:
  - pymdownx.highlight:
      pygments_lang_class: true
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_section_style: list
            filters: ["!^_", "^__(init|call)__$"]
            heading_level: 3
            line_length: 96
            merge_init_into_class: true
            separate_signature: true
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            show_symbol_type_heading: true
            docstring_options:
              warnings: false

nav:
  - Start:
      - index.md
      - install.md
  - Tutorial:
      - In Python: tutorial.md
      - In C++: tutorial-cpp.md
  - How-to:
      - existing-projects.md
      - debugging.md
      - report.md
      - ci.md
      - hardware.md
      - kernels.md
      - graphs.md
      - tuning.md
      - language-models.md
      - writing-an-operator.md
      - writing-a-family.md
  - Reference:
      - reference.md
      - Designs:
          - dataflow.md
          - diagnostics.md
          - library.md
          - patterns.md
          - kernel-api.md
          - registers.md
          - mlir.md
      - operators.md
      - toolchain.md
      - compatibility.md
      # docs/site/python_reference.py fills this in.
      - Python API: []
      - C++ API: cpp/index.html
  - Explanation:
      - architecture.md
      - timing.md
      - fusion.md
      - performance.md
      - Contributing: repository/CONTRIBUTING.md
