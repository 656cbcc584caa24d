"""The networks, in torch. Pictures are (N, C, H, W) float32."""
