rounds:
  - when: { kind: assigned }
    steps:
      - run: git switch -q -c "feat/$OUTSTAFF_TICKET" && echo Hello > greeting.txt && git add . && git commit -qm Greet
      - run: git push -q -u origin HEAD && ost pr open --title "Greet visitors"
      - say: The pull request is open.
