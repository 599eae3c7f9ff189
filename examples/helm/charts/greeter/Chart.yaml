apiVersion: v2
name: greeter
description: A web server with one page.
version: 0.1.0
