// Explicit locks and chains in the older spellings. The core adds a runtime parameter, and its
// result leaves transposed.
module @older attributes {tool.note = "ignored"} {
  aie.device(npu1_4col) {
    memref.global "public" @up : memref<4xi32>
    %shim = aie.tile(0, 0)
    %tile = aie.tile(0, 2)
    %in = aie.buffer(%tile) : memref<4xi32, 2 : i32>
    %out = aie.buffer(%tile) : memref<4xi32, 2 : i32>
    %term = aie.buffer(%tile) {sym_name = "term"} : memref<1xi32>
    %in_free = aie.lock(%tile, 0) {init = 1 : i32}
    %in_full = aie.lock(%tile, 1)
    %out_free = aie.lock(%tile, 2) {init = 1 : i32}
    %out_full = aie.lock(%tile, 3)
    aie.flow(%shim, "DMA" : 0, %tile, "DMA" : 0)
    aie.flow(%tile, DMA : 0, %shim, DMA : 0)

    aie.core(%tile) {
      %c0 = arith.constant 0 : index
      cf.br ^again
    ^again:
      aie.use_lock(%in_full, AcquireGreaterEqual, 1)
      aie.use_lock(%out_free, "AcquireGreaterEqual", 1)
      %t = memref.load %term[%c0] : memref<1xi32>
      affine.for %i = 0 to 4 {
        %v = affine.load %in[%i] : memref<4xi32, 2 : i32>
        %r = arith.addi %v, %t overflow<nsw> : i32
        affine.store %r, %out[%i] : memref<4xi32, 2 : i32>
      }
      aie.use_lock(%in_free, Release, 1)
      aie.use_lock(%out_full, Release, 1)
      cf.br ^again
    }

    aie.mem(%tile) {
      %spare = aie.buffer(%tile) {sym_name = "spare"} : memref<4xi32>
      %0 = aie.dma(S2MM, 0) [{
        aie.use_lock(%in_free, AcquireGreaterEqual)
        aie.dma_bd(%in : memref<4xi32, 2 : i32>)
        aie.use_lock(%in_full, Release)
      }]
      %1 = aie.dma_start("MM2S", 0, ^send, ^end)
    ^send:
      aie.use_lock(%out_full, AcquireGreaterEqual, 1)
      aie.dma_bd(%out : memref<4xi32, 2 : i32>, 0, 0x4, [<size = 2, stride = 1>, <size = 2, stride = 2>])
      aie.use_lock(%out_free, Release, 1)
      aie.next_bd ^send
    ^end:
      aie.end
    }

    aiex.runtime_sequence(%x : memref<4xi32>, %y : memref<4xi32>) {
      %c1 = arith.constant 1 : i64
      aiex.npu.rtp_write(@term, 0, 40)
      aiex.npu.dma_memcpy_nd(0, 0, %x[0, 0, 0, 0][%c1, %c1, %c1, 4][0, 0, 0, %c1]) {id = 0 : i64, metadata = @up} : memref<4xi32>
      aiex.npu.dma_memcpy_nd(0, 0, %y[0, 0, 0, 0][1, 1, 1, 4][0, 0, 0]) {id = 1 : i64, metadata = @down} : memref<4xi32>
      aiex.npu.sync {channel = 0 : i32, column = 0 : i32, column_num = 1 : i32, direction = 0 : i32, row = 0 : i32, row_num = 1 : i32}
    }

    aie.shim_dma_allocation @up(MM2S, 0, 0)
    aie.shim_dma_allocation @down(S2MM, 0, 0)
  } {sym_name = "older"}
}
