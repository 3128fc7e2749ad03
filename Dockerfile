FROM node:24-bookworm-slim AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm pack && tar -xzf turnout-*.tgz && cp package-lock.json package/

WORKDIR /src/package
# ONNX Runtime comes for five platforms, and the image needs one.
RUN npm ci --omit=dev --ignore-scripts --no-audit --no-fund \
  && find node_modules/onnxruntime-node/bin -mindepth 3 -maxdepth 3 \
    ! -path "*/linux/$(node -p process.arch)" -exec rm -r {} +

# Labelling a text downloads the embedding model, so that a container starts without the network.
ARG HF_ENDPOINT
RUN echo '{"text": "Hello"}' > /src/hello.jsonl \
  && TURNOUT_CACHE_DIR=/src/cache node dist/services/cli/main.js classify /src/hello.jsonl \
  && chmod -R a+rX /src/cache

FROM node:24-bookworm-slim
COPY --from=build /src/package /opt/turnout
COPY --from=build /src/cache/models/Xenova/all-MiniLM-L6-v2 /opt/turnout/embedding-model
RUN ln -s /opt/turnout/dist/services/cli/main.js /usr/local/bin/turnout \
  && install -d -o 1000 -g 1000 /var/lib/turnout/config /var/lib/turnout/data /var/cache/turnout
ENV TURNOUT_HOME=/var/lib/turnout \
  TURNOUT_CACHE_DIR=/var/cache/turnout \
  TURNOUT_EMBEDDING_MODEL_DIR=/opt/turnout/embedding-model \
  TURNOUT_LISTEN=:8080 \
  TURNOUT_STARTER=off
USER 1000:1000
WORKDIR /var/lib/turnout
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:8080/ready').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["turnout"]
CMD ["serve"]
