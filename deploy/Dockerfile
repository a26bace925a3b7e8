# From the repository's top folder: docker build -f deploy/Dockerfile -t plimsoll .

FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN go build -ldflags "-X main.release=$VERSION" -o /out/plimsoll ./cmd/plimsoll

# The binary fetches its engine with npm, and verifies it.
FROM node:22-bookworm-slim AS engine
COPY --from=build /out/plimsoll /out/plimsoll
RUN library=$(/out/plimsoll engine) && install -m 644 "$library" /out/libchdb.so

# The engine needs glibc.
FROM debian:bookworm-slim
RUN groupadd --gid 10001 plimsoll \
 && useradd --uid 10001 --gid 10001 --home-dir /var/lib/plimsoll plimsoll \
 && install -d -m 700 -o plimsoll -g plimsoll /var/lib/plimsoll
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=engine /out/libchdb.so /opt/plimsoll/
COPY --from=build /out/plimsoll /src/LICENSE /opt/plimsoll/

# The data folder is one level down, so that it is the server's own whoever owns the volume.
ENV PATH=/opt/plimsoll:$PATH \
    PLIMSOLL_DATA=/var/lib/plimsoll/data \
    PLIMSOLL_LISTEN=:4318 \
    PLIMSOLL_GRPC_LISTEN=:4317
USER 10001:10001
VOLUME /var/lib/plimsoll
EXPOSE 4317 4318
ENTRYPOINT ["plimsoll"]
CMD ["serve"]
