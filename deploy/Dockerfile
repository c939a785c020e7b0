# The gateway's image. From the repository's root: docker build -f deploy/Dockerfile -t hermes .
ARG BASE=node:20-bookworm-slim

FROM ${BASE} AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build
# The optional SDKs stay, at their locked versions, so that nothing is installed while the gateway runs.
RUN node deploy/keepSdks.mjs && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM ${BASE}
# With no machine id, the pod's name tells one replica's sandboxes from another's.
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates git tini \
  && rm -rf /var/lib/apt/lists/* /etc/machine-id \
  && install -d -o 1000 -g 1000 /data
COPY --from=build /source/package.json /source/LICENSE /opt/hermes/
COPY --from=build /source/node_modules /opt/hermes/node_modules
COPY --from=build /source/dist /opt/hermes/dist
RUN ln -s /opt/hermes/dist/bin/hermes.cjs /usr/local/bin/hermes
USER 1000:1000
ENV HOME=/data HERMES_HOME=/data/hermes
WORKDIR /data
ENTRYPOINT ["tini", "--"]
CMD ["hermes", "gateway", "run"]
