# The book as a static site. `.ci/site` builds and checks it, and `.ci/site serve` serves it.
site_name: warpbook
site_description: A CUDA textbook that runs
site_dir: build/site
docs_dir: site/static # the pages stay where GitHub shows them, and site/hooks/pages.py brings them in
watch: [README.md, CONTRIBUTING.md, chapters, docs, exercises]

hooks:
  - site/hooks/pages.py
  - site/hooks/formulas.py
  - site/hooks/github_markdown.py

# An entry without a title is a glob. A page goes to the first entry that matches it.
nav:
  - Home: README.md
  - The book:
      - chapters/*/README.md
      - Bug labs:
          - docs/labs.md
          - chapters/*/bugs/README.md
  - Using it:
      - Getting started:
          - docs/setup.md
          - docs/install.md
          - docs/python.md
          - docs/exercises.md
      - Commands:
          - docs/own-programs.md
          - conv and tour: docs/conv.md
          - sanitize: docs/sanitize.md
          - traffic: docs/traffic.md
          - classify: docs/classify.md
          - train: docs/train.md
      - Without a GPU:
          - docs/cpu-backend.md
          - docs/checker.md
  - The library:
      - docs/architecture.md
      - docs/verification.md
      - Convolution:
          - docs/algorithms.md
          - docs/dgrad.md
          - docs/wgrad.md
          - docs/tuning.md
      - Networks:
          - docs/primitives.md
          - docs/reductions.md
          - docs/attention.md
          - docs/recurrent.md
          - docs/framework.md
  - Performance:
      - docs/performance.md
      - docs/performance-*.md
      - Measuring:
          - docs/bench.md
          - docs/bench-*.md
  - Contributing:
      - CONTRIBUTING.md
      - docs/fuzzing.md
      - docs/*.md # a new page, until it is given its place above

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # the reader's own fonts: the site asks nothing of any other host
  favicon: assets/icon.svg
  logo: assets/icon.svg
  features:
    - content.code.copy
    - navigation.footer
    - navigation.prune
    - navigation.sections
    - navigation.tabs
    - search.highlight
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: black
      accent: blue
      toggle: { icon: material/weather-night, name: Switch to dark }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: black
      accent: blue
      toggle: { icon: material/weather-sunny, name: Switch to light }

extra_css: [assets/book.css]
extra:
  polyfills: [assets/iframe-worker.js] # or the offline plugin would link to one on another host

plugins:
  - search:
      separator: '[\s\-,:;!?=\[\]()<>"`/]+|\.(?!\d)' # finds the names inside a line of code
  - offline

markdown_extensions:
  - tables
  - sane_lists
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } } # as GitHub
  - pymdownx.highlight:
      pygments_lang_class: true
  - pymdownx.superfences
  - pymdownx.tasklist:
      custom_checkbox: true
