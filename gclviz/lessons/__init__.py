"""The Learn page's lessons: what each step computes and draws. Their words are in assets/."""
