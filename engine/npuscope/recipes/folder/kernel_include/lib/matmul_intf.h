// Many vector kernels include this and use nothing of it. One that does use Matmul is refused by that name.
namespace matmul {}
