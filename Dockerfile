# One image for every role, the edge and the chart's Redis.
ARG BASE_IMAGE=debian:bookworm-slim

FROM $BASE_IMAGE AS build
# A compiler, for packages that have no wheel for this machine.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates gcc libc6-dev python3-dev python3-venv
RUN python3 -m venv /opt/glasslog
COPY . /source
RUN /opt/glasslog/bin/pip install --no-cache-dir --constraint /source/requirements.txt /source

FROM $BASE_IMAGE
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        ca-certificates git git-lfs nginx openssh-client python3 redis-server tini \
    && rm -rf /var/lib/apt/lists/* \
    # ssh refuses to run as a user who has no name.
    && useradd --uid 10001 --user-group --home-dir /data --shell /usr/sbin/nologin glasslog \
    && install -d -o glasslog -g glasslog /data
COPY --from=build /opt/glasslog /opt/glasslog
ENV PATH=/opt/glasslog/bin:/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8
USER 10001:10001
WORKDIR /data
# tini reaps the helpers that outlive a git that was stopped.
ENTRYPOINT ["tini", "--", "glasslog"]
CMD ["--help"]
