apiVersion: v2
name: hermes
description: The hermes gateway, with its commands in sandbox pods
type: application
version: 0.1.0
kubeVersion: ">=1.30.0-0"
