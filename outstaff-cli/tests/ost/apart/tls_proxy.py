"""Puts TLS in front of a port of loopback. Arguments: that port, a certificate, its key, and a file for its own port."""

import asyncio
import pathlib
import ssl
import sys

upstream, certificate, key, announcement = sys.argv[1:]


async def carry(reader, writer):
    try:
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()
    finally:
        writer.close()


async def serve(reader, writer):
    answers, requests = await asyncio.open_connection("127.0.0.1", int(upstream))
    await asyncio.gather(carry(reader, requests), carry(answers, writer), return_exceptions=True)


async def main():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server = await asyncio.start_server(serve, "127.0.0.1", 0, ssl=context)
    pathlib.Path(announcement).write_text(f"{server.sockets[0].getsockname()[1]}\n")
    await server.serve_forever()


asyncio.run(main())
