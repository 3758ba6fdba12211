from gclviz.cli import main

raise SystemExit(main())
