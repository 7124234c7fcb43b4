# What Sam does in the demo, in place of a model. Edit it while the demo is up: the next round follows it.
rounds:
  - when: { kind: assigned, title: "^Discounts take off cents" }
    steps:
      - run: sh test.sh || true
      - spend: { input: 9400, output: 620, cache_read: 41000, usd: 0.04 } # Made up, like each `spend` here.
      - say: The discount is subtracted as cents. It should be a share of the price.
      - run: sed -i.old 's|cents - off|cents * (100 - off) / 100|' price.sh && rm price.sh.old && sh test.sh
      - run: git switch -q -c "fix/$OUTSTAFF_TICKET-discount" && git commit -q -am "Take a discount as a percentage"
      - run: git push -q -u origin HEAD && ost pr open --title "Take a discount as a percentage"
      - spend: { input: 3100, output: 1900, cache_read: 158000, usd: 0.07 }
      - say: Discounts are percentages now, and the tests pass.

  - when: { kind: review_feedback, title: "^Take a discount as a percentage$" }
    steps:
      - run: printf '%s\n' '[ "$2" -le 100 ] || set -- "$1" 100' > guard && sed -i.old '2r guard' price.sh
      - run: echo 'expect 0 2000 150' > guard && sed -i.old '/^expect 1500/r guard' test.sh && rm guard ./*.old
      - run: sh test.sh
      - run: git commit -q -am "Never take off more than the price" && git push -q origin HEAD
      - spend: { input: 5200, output: 1100, cache_read: 96000, usd: 0.05 }
      - say: A discount now stops at 100%, with a test for it.

  # A ticket of your own. A script cannot read it, so it only shows the way that the work would take.
  - when: { kind: assigned }
    steps:
      - run: git switch -q -c "feat/$OUTSTAFF_TICKET-$OUTSTAFF_ITEM" && ost ticket show "$OUTSTAFF_TICKET" > "$OUTSTAFF_TICKET.md"
      - run: git add . && git commit -q -m "Note $OUTSTAFF_TICKET" && git push -q -u origin HEAD
      - run: ost pr open --title "Note $OUTSTAFF_TICKET"
      - spend: { input: 2600, output: 300, cache_read: 22000, usd: 0.02 }
      - say: I am a script, so I only copied the ticket into a file. `ost demo --runtime claude` would have done it.

  - steps:
      - say: I am a script, and have no answer to that. `ost demo --runtime claude` would have one.
