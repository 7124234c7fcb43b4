
  {{name}}:
    <<: *confined
    image: {{team}}-agent
{{build}}    environment:
      OUTSTAFF_PERSON: "{{handle}}"
      OUTSTAFF_OFFICE_URL: ws://office:8080/agent
    depends_on: [office]
    volumes:
      - {{name}}:/var/lib/outstaff
      - ./secrets/{{name}}:/run/secrets/outstaff:ro
    deploy:
      resources:
        limits: { cpus: "2", memory: 4g, pids: 4096 }
