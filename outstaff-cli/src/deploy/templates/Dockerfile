# The context is the project's root, and the context named `outstaff` is Outstaff's source.

FROM rust:1.95-trixie AS build
RUN --mount=from=outstaff,target=/source \
    cargo install --locked --path /source/outstaff-cli --target-dir /tmp/target --root /out

FROM debian:trixie-slim AS base
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl git tini \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 outstaff \
    && useradd --uid 10001 --gid 10001 --create-home outstaff \
    && install -d -o outstaff -g outstaff /var/lib/outstaff {{project}}
COPY --from=build /out/bin/ost /usr/local/bin/ost
ARG OUTSTAFF_VERSION
ENV OUTSTAFF_VERSION=$OUTSTAFF_VERSION HOME=/home/outstaff OUTSTAFF_TEAM_FILE="{{team_file}}"
WORKDIR {{project}}

# What the built-in forge imports at its first start.
FROM base AS repos
RUN mkdir /repos && git config --system safe.directory '*'
{{clones}}
FROM base AS office
COPY --from=repos --chown=10001:10001 /repos {{project}}
{{baked}}ENV OUTSTAFF_BIND=0.0.0.0 OUTSTAFF_STATE_DIR=/var/lib/outstaff
USER 10001:10001
EXPOSE 8080 8081 8082
ENTRYPOINT ["tini", "--", "ost", "office"]

# Build an image of your own from this one, to add your project's toolchain.
FROM base AS agent
{{runtimes}}{{baked}}ENV OUTSTAFF_AGENT_HOME=/var/lib/outstaff/home
USER 10001:10001
ENTRYPOINT ["tini", "--", "ost", "agent"]
