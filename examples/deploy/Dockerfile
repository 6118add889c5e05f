# From the root of the repository: docker build -f examples/deploy/Dockerfile -t safewalk .

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path . --root /installed

FROM debian:bookworm-slim
COPY --from=build /installed/bin/safewalk /usr/local/bin/safewalk
# For --server with a public certificate.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
USER 65532:65532
ENV SAFEWALK_LISTEN=0.0.0.0:50051 SAFEWALK_METRICS_LISTEN=0.0.0.0:9051 SAFEWALK_LOG_FORMAT=json
# `docker stop` kills after 10 s.
ENV SAFEWALK_DRAIN_TIMEOUT=9s
EXPOSE 50051 9051
ENTRYPOINT ["safewalk"]
CMD ["serve"]
