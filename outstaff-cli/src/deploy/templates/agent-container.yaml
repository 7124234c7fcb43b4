          env:
            - { name: OUTSTAFF_PERSON, value: "{{handle}}" }
            - { name: OUTSTAFF_OFFICE_URL, value: "ws://office:8080/agent" }
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { cpu: "2", memory: 4Gi }
