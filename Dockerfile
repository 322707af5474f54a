# BASE is any Debian 12 image. The result holds only the three programs, their libraries, licences and the time zones.
ARG BASE=debian:12-slim
FROM ${BASE} AS build
WORKDIR /src
COPY scripts/setup scripts/
RUN scripts/setup build
COPY . .
RUN make && scripts/image-tree build /image

FROM scratch
COPY --from=build /image /
ENV PATH=/usr/bin
USER 65532:65532
ENTRYPOINT ["/usr/bin/tare"]
