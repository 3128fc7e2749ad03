// ONNX Runtime would keep a device id and report its use to Microsoft. A worker's variables do not reach native code,
// so whatever starts a worker imports this too.
process.env.ORT_DISABLE_TELEMETRY = '1';
