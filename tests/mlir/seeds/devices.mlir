// One device loads another, which has two sequences.
!line = memref<4xi32>
module {
  aie.device(npu2) @main {
    aie.runtime_sequence(%all: memref<8xi32>) {
      aiex.configure @relay {
        %low = memref.subview %all[0] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1]>>
        %part = memref.subview %all[4] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: 4>>
        %high = memref.reinterpret_cast %part to offset: [0], sizes: [4], strides: [1] : memref<4xi32, strided<[1], offset: 4>> to !line
        aiex.run @halves(%low, %high) : (!line, !line)
      }
    }
  }
  aie.device(npu2) @relay {
    %shim = aie.logical_tile<ShimNOCTile>(?, ?)
    %memory = aie.logical_tile<MemTile>(?, ?)
    aie.objectfifo.link [@in] -> [@out]()
    aie.objectfifo @in(%shim, {%memory}, [2, 2]) : !aie.objectfifo<memref<2xi32>>
    aie.objectfifo @out(%memory, {%shim}, 2 : i32) : !aie.objectfifo<memref<2xi32>>
    aie.bd_chain @swapped(%data: !line) {
      aie.dma_bd(%data : !line offset = 2 len = 2)
      aie.next_bd ^second
    ^second:
      aie.dma_bd(%data : !line offset = 0 len = 2)
      aie.end
    }
    aie.runtime_sequence @forwards(%x: !line, %y: !line) {
      %fill = aiex.dma_configure_task_for @in {
        aie.dma_bd(%x : !line)
        aie.end
      }
      aiex.dma_start_task(%fill)
      aiex.npu.dma_memcpy_nd(%y[0, 0, 0, 0][1, 1, 1, 4][0, 0, 0, 1]) {id = 9 : i64, metadata = @out} : !line
      aiex.npu.dma_wait {symbol = @out}
    }
    aie.runtime_sequence @halves(%x: !line, %y: !line) {
      %fill = aiex.dma_start_bd_chain_for @swapped(%x) : (!line) for @in
      aiex.npu.dma_memcpy_nd(%y[0, 0, 0, 0][1, 1, 1, 4][0, 0, 0, 1]) {id = 9 : i64, metadata = @out} : !line
      aiex.npu.dma_wait {symbol = @out}
    }
  }
}
